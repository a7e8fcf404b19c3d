-- Store format 4, the first that was released. Never change this file: add 005.sql, and so on.
--
-- Undo never deletes a row of video, person, track or model, so nothing that refers to one can dangle.
-- Each table that undo covers has a twin, past_<name>, which holds for each step the other version of the rows
-- that the step changed. A migration that alters a table must alter its twin in the same way.

CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE model (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE video (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    relative_path BLOB,  -- Paths are the file system's bytes, which need not be valid text.
    absolute_path BLOB NOT NULL,
    fingerprint TEXT NOT NULL,
    frame_count INTEGER NOT NULL,
    frame_index BLOB NOT NULL
);

CREATE TABLE step (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    position INTEGER,  -- In the undo order. NULL while its job runs.
    undone INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL,
    video INTEGER,
    frame INTEGER,
    track INTEGER
);
CREATE INDEX step_order ON step (undone, position);

-- A time of 0 marks a video that the step which adds it has not shown yet, and 1 a video that was erased.
CREATE TABLE removed_video (
    video INTEGER NOT NULL REFERENCES video,
    time REAL NOT NULL,
    PRIMARY KEY (video)
) WITHOUT ROWID;
CREATE TABLE past_removed_video (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, video INTEGER, time,
    PRIMARY KEY (step, video)
) WITHOUT ROWID;

CREATE TABLE person (
    id INTEGER NOT NULL,
    uuid TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    -- A JSON list of the keypoints present, or {"inferred": [...]} for those that imported labels imply.
    -- NULL while it is undeclared.
    anatomy TEXT,
    PRIMARY KEY (id)
);
CREATE TABLE past_person (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, id INTEGER, uuid, name, anatomy,
    PRIMARY KEY (step, id)
) WITHOUT ROWID;

-- Who vouches for a person's anatomy as it now stands.
CREATE TABLE confirmation (
    person INTEGER NOT NULL REFERENCES person,
    annotator TEXT NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (person, annotator)
) WITHOUT ROWID;
CREATE TABLE past_confirmation (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, person INTEGER, annotator TEXT, time,
    PRIMARY KEY (step, person, annotator)
) WITHOUT ROWID;

CREATE TABLE track (
    id INTEGER NOT NULL,
    uuid TEXT NOT NULL UNIQUE,
    video INTEGER NOT NULL REFERENCES video,
    person INTEGER REFERENCES person,
    only_frame INTEGER,  -- Set for a pose that came without a track.
    removed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (id)
);
CREATE INDEX track_in_video ON track (video, only_frame);
CREATE INDEX track_of_person ON track (person);
CREATE TABLE past_track (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, id INTEGER, uuid, video, person, only_frame, removed,
    PRIMARY KEY (step, id)
) WITHOUT ROWID;

-- Frames start to stop - 1. Ranges of one limb never overlap, and between them the status is unknown.
CREATE TABLE prosthesis (
    track INTEGER NOT NULL REFERENCES track,
    limb TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    worn INTEGER NOT NULL,
    kind TEXT,
    PRIMARY KEY (track, limb, start)
) WITHOUT ROWID;
CREATE TABLE past_prosthesis (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, limb TEXT, start INTEGER, stop, worn, kind,
    PRIMARY KEY (step, track, limb, start)
) WITHOUT ROWID;

CREATE TABLE prompt (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    part TEXT NOT NULL,
    box TEXT,  -- JSON, as are the clicks.
    clicks TEXT NOT NULL,
    PRIMARY KEY (track, frame, part)
) WITHOUT ROWID;
CREATE TABLE past_prompt (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, part TEXT, box, clicks,
    PRIMARY KEY (step, track, frame, part)
) WITHOUT ROWID;

-- Unlabelled is the lack of a row, and absent follows from the anatomy.
CREATE TABLE point_label (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('visible', 'occluded', 'outside')),
    x REAL,
    y REAL CHECK (state = 'outside' OR (x IS NOT NULL AND y IS NOT NULL)),
    annotator TEXT NOT NULL,
    time REAL NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (track, frame, name)
) WITHOUT ROWID;
CREATE TABLE past_point_label (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, name TEXT, state, x, y, annotator, time, origin,
    PRIMARY KEY (step, track, frame, name)
) WITHOUT ROWID;

CREATE TABLE point_proposal (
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
CREATE TABLE past_point_proposal (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, name TEXT, x, y, score, presence, model,
    PRIMARY KEY (step, track, frame, name)
) WITHOUT ROWID;

CREATE TABLE mask_label (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    part TEXT NOT NULL,
    mask BLOB NOT NULL,
    annotator TEXT NOT NULL,
    time REAL NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (track, frame, part)
);
CREATE TABLE past_mask_label (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, part TEXT, mask, annotator, time, origin,
    PRIMARY KEY (step, track, frame, part)
) WITHOUT ROWID;

CREATE TABLE mask_proposal (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    part TEXT NOT NULL,
    mask BLOB NOT NULL,
    score REAL NOT NULL,
    model INTEGER NOT NULL REFERENCES model,
    PRIMARY KEY (track, frame, part)
);
CREATE TABLE past_mask_proposal (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, part TEXT, mask, score, model,
    PRIMARY KEY (step, track, frame, part)
) WITHOUT ROWID;

-- For a pose that has no mask.
CREATE TABLE box_label (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    x0 REAL NOT NULL,
    y0 REAL NOT NULL,
    x1 REAL NOT NULL,
    y1 REAL NOT NULL,
    annotator TEXT NOT NULL,
    time REAL NOT NULL,
    origin TEXT NOT NULL,
    area REAL,  -- The area that came with an imported box, by which COCO's scores are scaled.
    PRIMARY KEY (track, frame)
) WITHOUT ROWID;
CREATE TABLE past_box_label (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, x0, y0, x1, y1, annotator, time, origin, area,
    PRIMARY KEY (step, track, frame)
) WITHOUT ROWID;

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

-- A digest of each record as it last passed between this project and the handed-out project `copy`.
-- In that project itself, these are the records as they were handed out.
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

-- What people have said about gait events. Those that are detected from the points are not stored.
CREATE TABLE gait_event (
    track INTEGER NOT NULL REFERENCES track,
    frame INTEGER NOT NULL,
    side TEXT NOT NULL CHECK (side IN ('left', 'right')),
    kind TEXT NOT NULL CHECK (kind IN ('strike', 'off')),
    is_there INTEGER NOT NULL,  -- 0 where one that was found has been deleted.
    annotator TEXT NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (track, frame, side, kind)
) WITHOUT ROWID;
CREATE TABLE past_gait_event (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, frame INTEGER, side TEXT, kind TEXT, is_there, annotator, time,
    PRIMARY KEY (step, track, frame, side, kind)
) WITHOUT ROWID;
