-- Format 3: what imports bring.
--
-- person.anatomy may now also be {"inferred": [...]}: the keypoints that imported labels imply, not yet confirmed.

-- The area that came with a box, which COCO's scores are scaled by.
ALTER TABLE box_label ADD COLUMN area REAL;
ALTER TABLE past_box_label ADD COLUMN area;
