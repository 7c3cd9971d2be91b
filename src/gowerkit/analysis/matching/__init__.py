"""Optimal matching: a flow of least cost from recipients to donors, over few of the pairs."""
