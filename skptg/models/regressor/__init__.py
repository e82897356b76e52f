"""The ready regressor: its scales, learners, committee and intervals."""
