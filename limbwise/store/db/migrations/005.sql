-- Store format 5.

-- The probability that nothing hides the point. NULL if its model cannot tell.
ALTER TABLE point_proposal ADD COLUMN visibility REAL;
ALTER TABLE past_point_proposal ADD COLUMN visibility;
ALTER TABLE point_spread ADD COLUMN visibility REAL;
ALTER TABLE past_point_spread ADD COLUMN visibility;

-- What a model makes of a limb over a whole track. It counts only where people have said nothing.
CREATE TABLE suggestion (
    track INTEGER NOT NULL REFERENCES track,
    limb TEXT NOT NULL CHECK (limb IN ('left_arm', 'right_arm', 'left_leg', 'right_leg')),
    level TEXT CHECK (level IN ('below', 'above')),
    worn INTEGER NOT NULL,
    kind TEXT,
    PRIMARY KEY (track, limb)
) WITHOUT ROWID;
CREATE TABLE past_suggestion (
    step INTEGER NOT NULL REFERENCES step ON DELETE CASCADE,
    existed, track INTEGER, limb TEXT, level, worn, kind,
    PRIMARY KEY (step, track, limb)
) WITHOUT ROWID;

-- A suggestion never hides a label, so whether a track has any label of a point must be quick to tell.
CREATE INDEX point_label_by_name ON point_label (track, name);
