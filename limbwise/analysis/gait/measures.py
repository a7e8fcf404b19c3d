"""Every measure that is taken of a stride or a step: its name, its unit, and the values that a body can give."""

from typing import NamedTuple


class MeasureFormat(NamedTuple):
    """How a measure is shown, and the range outside which a value can only be an error."""

    title: str
    unit: str
    decimals: int
    limits: tuple[float, float]


TIME_AND_DISTANCE = {
    "cadence": MeasureFormat("Cadence", "steps/min", 0, (2, 340)),
    "step_time": MeasureFormat("Step time", "s", 2, (0.12, 15)),
    "stride_time": MeasureFormat("Stride time", "s", 2, (0.3, 30)),
    "stance": MeasureFormat("Stance", "% of stride", 1, (10, 95)),
    "swing": MeasureFormat("Swing", "% of stride", 1, (5, 90)),
    "double_support": MeasureFormat("Double support", "% of stride", 1, (0, 90)),
    "contact_time": MeasureFormat("Contact time", "s", 3, (0.05, 5)),
    "flight_time": MeasureFormat("Flight time", "s", 3, (0, 3)),
    "step_length": MeasureFormat("Step length", "m", 2, (-0.5, 3)),
    "stride_length": MeasureFormat("Stride length", "m", 2, (0.02, 6)),
    "speed": MeasureFormat("Speed", "m/s", 2, (0.005, 13)),
}
FROM_THE_SIDE = {
    "knee_at_contact": MeasureFormat("Knee at initial contact", "°", 0, (-25, 90)),
    "knee_stance_peak": MeasureFormat("Peak knee flexion in stance", "°", 0, (-25, 110)),
    "knee_swing_peak": MeasureFormat("Peak knee flexion in swing", "°", 0, (-25, 165)),
    "foot_at_contact": MeasureFormat("Foot angle at initial contact", "°", 0, (-60, 50)),
    "toe_clearance": MeasureFormat("Toe clearance", "cm", 1, (0, 50)),
    "vaulting": MeasureFormat("Vaulting (heel rise)", "cm", 1, (0, 20)),
}
FROM_THE_FRONT = {
    "step_width": MeasureFormat("Step width", "cm", 0, (-15, 60)),
    "circumduction": MeasureFormat("Circumduction", "cm", 0, (-20, 50)),
    "pelvic_hike": MeasureFormat("Pelvic hike (+) or drop (−)", "°", 0, (-30, 30)),
    "trunk_lean": MeasureFormat("Trunk lean to the stance side", "°", 0, (-45, 45)),
}
MEASURES = TIME_AND_DISTANCE | FROM_THE_SIDE | FROM_THE_FRONT

PHASES = ("stance", "swing", "double_support", "contact_time", "flight_time")
"""The measures that need each toe-off to a few hundredths of a second."""
LENGTHS = ("step_length", "stride_length", "speed")
RUNNING_ONLY = ("contact_time", "flight_time")
WALKING_ONLY = ("double_support", "toe_clearance", "vaulting")
