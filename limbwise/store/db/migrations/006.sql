-- Store format 6.

-- A joint's candidates: x, y and score of each, as little-endian floats of 32 bits. NULL if it has only its place.
ALTER TABLE point_proposal ADD COLUMN peaks BLOB;
ALTER TABLE past_point_proposal ADD COLUMN peaks;
ALTER TABLE point_spread ADD COLUMN peaks BLOB;
ALTER TABLE past_point_spread ADD COLUMN peaks;

-- The latest correction of a residual limb's end sets its place in all of the person's videos.
CREATE INDEX placed_end ON point_label (name, track, time) WHERE origin = 'placed' AND name GLOB '*_end';
