"""The contract that every method meets (an objective, a rule, a cascade),
what rules share (calibration, curves), and LAM under that contract."""
