"""The station: from a camera's frames to reminders and counts.

A frame goes through `camera` (motion test, network), `sightings`, `tracking`, `voting` and
`checkpoint` (who is reminded and counted). Its events go through `recorder` to `store`, and only
then to the `outlets`. `station` wires these together.
"""
