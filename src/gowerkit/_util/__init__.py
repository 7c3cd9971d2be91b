"""What every layer may use: the machine, atomic files, small tables of results."""
