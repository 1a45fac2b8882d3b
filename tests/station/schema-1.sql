-- A dump of schema 1, which every release must open. Never edit it.
PRAGMA application_id = 1836280695;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE counts (
        quarter INTEGER, camera TEXT, people INTEGER, masked INTEGER, bare INTEGER,
        incorrect INTEGER, reminders INTEGER, corrected INTEGER, PRIMARY KEY (quarter, camera)
    ) WITHOUT ROWID;
INSERT INTO "counts" VALUES(86400,'door',1,0,1,0,0,0);
CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, at REAL NOT NULL,
        event TEXT NOT NULL, camera TEXT NOT NULL, track INTEGER NOT NULL, time REAL NOT NULL,
        label TEXT NOT NULL, reminded INTEGER NOT NULL, picture BLOB
    );
INSERT INTO "events" VALUES(1,'00000000000000000000000000000000',86400.0,'passage','door',1,86400.0,'face',1,NULL);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_by_camera ON events (camera);
CREATE TRIGGER count_event AFTER INSERT ON events BEGIN
        INSERT INTO counts VALUES (
            CAST(new.at / 900 AS INTEGER) * 900, new.camera, new.event = 'passage',
            new.event = 'passage' AND new.label = 'face_mask',
            new.event = 'passage' AND new.label = 'face',
            new.event = 'passage' AND new.label = 'mask_incorrect',
            new.event = 'reminder',
            new.event = 'passage' AND new.label = 'face_mask' AND new.reminded
        ) ON CONFLICT DO UPDATE SET
            people = people + excluded.people, masked = masked + excluded.masked,
            bare = bare + excluded.bare, incorrect = incorrect + excluded.incorrect,
            reminders = reminders + excluded.reminders, corrected = corrected + excluded.corrected;
    END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',1);
COMMIT;
