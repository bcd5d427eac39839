"""Limits on input, far above real use. docs/input.md states them for users."""

LINE_BYTES = 16 << 20
COLUMNS = 20_000
LINES_ABOVE_HEADER = 300
TERMS = 2_000
LEVELS = 1_000
EXPRESSION_DEPTH = 60
EXPRESSION_LENGTH = 50_000
ARMS = 20
LAGS = 100_000
# Fourth powers of values between 1/MAGNITUDE and MAGNITUDE stay within float64.
MAGNITUDE = 1e70
# Numbers in any one table of sums: groups × terms², clusters × terms, units × terms².
CELLS = 25_000_000
SIMULATED_ROWS = 5_000_000
REPLICATES = 1_000_000
