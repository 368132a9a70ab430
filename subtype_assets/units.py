"""The days in each unit of time. The graph reads this, so it imports nothing."""

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
