"""PARSEC (Jain 1991): six small networks that give a sentence its case roles."""
