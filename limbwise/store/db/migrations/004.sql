-- Format 4: what people say of gait events. Those that are found from the points are not stored.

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
