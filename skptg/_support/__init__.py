"""What every layer may use: compiling, seeding, checking targets and writing safely."""
