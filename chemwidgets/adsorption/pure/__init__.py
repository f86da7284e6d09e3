"""Pure-gas isotherms, and the mixtures that ideal adsorbed solution theory makes of them."""
