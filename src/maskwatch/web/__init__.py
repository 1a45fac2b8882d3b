"""The station's page and HTTP API."""
