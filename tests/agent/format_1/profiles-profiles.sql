BEGIN TRANSACTION;
CREATE TABLE choices (weights TEXT NOT NULL, profile TEXT NOT NULL REFERENCES profiles);
INSERT INTO "choices" VALUES('0','c2d3a65f8a54');
CREATE TABLE profiles (
    id TEXT PRIMARY KEY, model TEXT NOT NULL, weights TEXT NOT NULL, method TEXT NOT NULL,
    samples INTEGER NOT NULL, fitted TEXT NOT NULL, evidence TEXT NOT NULL);
INSERT INTO "profiles" VALUES('c2d3a65f8a54','m','0','random',7,'2027-01-02T16:34:50+00:00','{}');
COMMIT;
PRAGMA user_version = 1;
