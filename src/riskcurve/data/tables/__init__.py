"""Tables, from a file or a pandas frame to a matrix of numbers. Importing this loads pandas."""

from riskcurve.data.tables.coding import Coding, Encoder
from riskcurve.data.tables.prepare import Table, prepare_table
from riskcurve.data.tables.read import read_table

__all__ = ["Coding", "Encoder", "Table", "prepare_table", "read_table"]
