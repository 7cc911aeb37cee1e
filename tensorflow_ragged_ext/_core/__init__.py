"""What every function shares: the library, arguments, layouts, dtypes and private API."""
