-- Format 2: proposals that follow from corrections, curation, review, and what merging remembers.

-- Shown in place of a model's proposal, and kept when the model runs again.
CREATE TABLE point_spread (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    name TEXT NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    score REAL NOT NULL,
    presence REAL NOT NULL,
    model INTEGER NOT NULL REFERENCES model,
    PRIMARY KEY (track, frame, name)
) WITHOUT ROWID;
CREATE TABLE past_point_spread (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, name TEXT, x, y, score, presence, model,
    PRIMARY KEY (step, track, frame, name)
) WITHOUT ROWID;

CREATE TABLE person_field (
    person INTEGER NOT NULL REFERENCES person,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (person, name)
) WITHOUT ROWID;
CREATE TABLE past_person_field (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, person INTEGER, name TEXT, value,
    PRIMARY KEY (step, person, name)
) WITHOUT ROWID;

CREATE TABLE video_field (
    video INTEGER NOT NULL REFERENCES video,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (video, name)
) WITHOUT ROWID;
CREATE TABLE past_video_field (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, video INTEGER, name TEXT, value,
    PRIMARY KEY (step, video, name)
) WITHOUT ROWID;

-- The frames that are kept, start to stop - 1. A video with no row is kept whole.
CREATE TABLE segment (
    video INTEGER NOT NULL REFERENCES video,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    PRIMARY KEY (video, start)
) WITHOUT ROWID;
CREATE TABLE past_segment (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, video INTEGER, start INTEGER, stop,
    PRIMARY KEY (step, video, start)
) WITHOUT ROWID;

-- One annotator's labels in some frames of a video, handed in for review.
CREATE TABLE batch (
    video INTEGER NOT NULL REFERENCES video,
    uuid TEXT NOT NULL,
    annotator TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    time REAL NOT NULL,
    seed INTEGER NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (video, uuid)
) WITHOUT ROWID;
CREATE TABLE past_batch (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, video INTEGER, uuid TEXT, annotator, start, stop, time, seed, status,
    PRIMARY KEY (step, video, uuid)
) WITHOUT ROWID;

-- A sampled label: a keypoint, or a part's mask.
CREATE TABLE review (
    track INTEGER NOT NULL REFERENCES track,
    batch TEXT NOT NULL,
    frame INTEGER NOT NULL,
    name TEXT NOT NULL,
    agreed INTEGER,  -- NULL until it is checked.
    reviewer TEXT,
    comment TEXT,
    PRIMARY KEY (track, batch, frame, name)
) WITHOUT ROWID;
CREATE INDEX review_of_batch ON review (batch);
CREATE TABLE past_review (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, batch TEXT, frame INTEGER, name TEXT, agreed, reviewer, comment,
    PRIMARY KEY (step, track, batch, frame, name)
) WITHOUT ROWID;

-- A digest of each thing as it last passed between this project and the handed-out project `copy`.
-- In that project itself, these are the things as they were handed out.
CREATE TABLE common (
    copy TEXT NOT NULL,
    owner TEXT NOT NULL,
    thing TEXT NOT NULL,
    digest BLOB,
    PRIMARY KEY (copy, owner, thing)
) WITHOUT ROWID;
CREATE TABLE past_common (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, copy TEXT, owner TEXT, thing TEXT, digest,
    PRIMARY KEY (step, copy, owner, thing)
) WITHOUT ROWID;
