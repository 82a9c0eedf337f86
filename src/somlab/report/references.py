"""The sources that the methods paragraph can cite, by the words that cite them."""

_SOURCES = {
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: "
    "a practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300.",
    "Buja and Eyuboglu 1992": "Buja, A. and Eyuboglu, N. (1992). Remarks on parallel analysis. "
    "Multivariate Behavioral Research 27, 509-540.",
    "Davies and Bouldin 1979": "Davies, D. L. and Bouldin, D. W. (1979). A cluster separation measure. "
    "IEEE Transactions on Pattern Analysis and Machine Intelligence 1, 224-227.",
    "Dufrêne and Legendre 1997": "Dufrêne, M. and Legendre, P. (1997). Species assemblages and indicator species: "
    "the need for a flexible asymmetrical approach. Ecological Monographs 67, 345-366.",
    "Dunn 1964": "Dunn, O. J. (1964). Multiple comparisons using rank sums. Technometrics 6, 241-252.",
    "Giraudel and Lek 2001": "Giraudel, J. L. and Lek, S. (2001). A comparison of self-organizing map algorithm and "
    "some conventional statistical methods for ecological community ordination. Ecological Modelling 146, 329-339.",
    "Gower 1966": "Gower, J. C. (1966). Some distance properties of latent root and vector methods used in "
    "multivariate analysis. Biometrika 53, 325-338.",
    "Hammer and Hasenfuss 2010": "Hammer, B. and Hasenfuss, A. (2010). Topographic mapping of large dissimilarity "
    "data sets. Neural Computation 22, 2229-2284.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65-70.",
    "Kiviluoto 1996": "Kiviluoto, K. (1996). Topology preservation in self-organizing maps. "
    "Proceedings of the International Conference on Neural Networks, 294-299.",
    "Kohonen 1982": "Kohonen, T. (1982). Self-organized formation of topologically correct feature maps. "
    "Biological Cybernetics 43, 59-69.",
    "Kohonen 2013": "Kohonen, T. (2013). Essentials of the self-organizing map. Neural Networks 37, 52-65.",
    "Kruskal 1964": "Kruskal, J. B. (1964). Nonmetric multidimensional scaling: a numerical method. "
    "Psychometrika 29, 115-129.",
    "Kruskal and Wallis 1952": "Kruskal, W. H. and Wallis, W. A. (1952). Use of ranks in one-criterion variance "
    "analysis. Journal of the American Statistical Association 47, 583-621.",
    "Legendre and Gallagher 2001": "Legendre, P. and Gallagher, E. D. (2001). Ecologically meaningful transformations "
    "for ordination of species data. Oecologia 129, 271-280.",
    "Melssen et al. 2006": "Melssen, W., Wehrens, R. and Buydens, L. (2006). Supervised Kohonen networks for "
    "classification problems. Chemometrics and Intelligent Laboratory Systems 83, 99-113.",
    "Monti et al. 2003": "Monti, S., Tamayo, P., Mesirov, J. and Golub, T. (2003). Consensus clustering: a "
    "resampling-based method for class discovery and visualization of gene expression microarray data. "
    "Machine Learning 52, 91-118.",
    "Park et al. 2006": "Park, Y.-S., Tison, J., Lek, S., Giraudel, J.-L., Coste, M. and Delmas, F. (2006). "
    "Application of a self-organizing map to select representative species in multivariate analysis: a case study "
    "determining diatom distribution patterns across France. Ecological Informatics 1, 247-257.",
    "Piepho 2004": "Piepho, H.-P. (2004). An algorithm for a letter-based representation of all-pairwise comparisons. "
    "Journal of Computational and Graphical Statistics 13, 456-466.",
    "Piper 1944": "Piper, A. M. (1944). A graphic procedure in the geochemical interpretation of water-analyses. "
    "Transactions, American Geophysical Union 25, 914-928.",
    "Rousseeuw 1987": "Rousseeuw, P. J. (1987). Silhouettes: a graphical aid to the interpretation and validation of "
    "cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.",
    "Shannon 1948": "Shannon, C. E. (1948). A mathematical theory of communication. "
    "Bell System Technical Journal 27, 379-423.",
    "Sneath 1977": "Sneath, P. H. A. (1977). A method for testing the distinctness of clusters: a test of the "
    "disjunction of two clusters in Euclidean space as measured by their overlap. Mathematical Geology 9, 123-143.",
    "Strasser and Weber 1999": "Strasser, H. and Weber, C. (1999). On the asymptotic theory of permutation "
    "statistics. Mathematical Methods of Statistics 8, 220-250.",
    "Venna and Kaski 2001": "Venna, J. and Kaski, S. (2001). Neighborhood preservation in nonlinear projection "
    "methods: an experimental study. Proceedings of ICANN 2001, 485-491.",
    "Van Gassen et al. 2015": "Van Gassen, S., Callebaut, B., Van Helden, M. J., Lambrecht, B. N., Demeester, P., "
    "Dhaene, T. and Saeys, Y. (2015). FlowSOM: using self-organizing maps for visualization and interpretation of "
    "cytometry data. Cytometry Part A 87, 636-645.",
    "Vesanto and Alhoniemi 2000": "Vesanto, J. and Alhoniemi, E. (2000). Clustering of the self-organizing map. "
    "IEEE Transactions on Neural Networks 11, 586-600.",
    "Ward 1963": "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. "
    "Journal of the American Statistical Association 58, 236-244.",
}


def references(text: str) -> list[str]:
    return [source for citation, source in _SOURCES.items() if citation in text]
