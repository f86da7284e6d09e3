"""Chemical structures: reading SMILES, and drawing them. Importing any module here loads RDKit."""
