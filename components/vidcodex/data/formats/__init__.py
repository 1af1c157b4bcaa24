"""One module for each kind of table file. Each gives sheets: rows of cells, as they were saved."""
