"""From SMILES to graphs, features, orbitals and drawings."""
