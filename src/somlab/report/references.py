"""The sources that the methods paragraph can cite, by the words that cite them."""

_SOURCES = {
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: "
    "a practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300.",
    "Dufrêne and Legendre 1997": "Dufrêne, M. and Legendre, P. (1997). Species assemblages and indicator species: "
    "the need for a flexible asymmetrical approach. Ecological Monographs 67, 345-366.",
    "Kohonen 1982": "Kohonen, T. (1982). Self-organized formation of topologically correct feature maps. "
    "Biological Cybernetics 43, 59-69.",
    "Legendre and Gallagher 2001": "Legendre, P. and Gallagher, E. D. (2001). Ecologically meaningful transformations "
    "for ordination of species data. Oecologia 129, 271-280.",
    "Rousseeuw 1987": "Rousseeuw, P. J. (1987). Silhouettes: a graphical aid to the interpretation and validation of "
    "cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.",
    "Ward 1963": "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. "
    "Journal of the American Statistical Association 58, 236-244.",
}


def references(text: str) -> list[str]:
    return [source for citation, source in _SOURCES.items() if citation in text]
