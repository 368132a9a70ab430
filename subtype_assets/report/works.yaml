# Under each author and year: a pattern for the words in which a report names the method, and the work.
Aalen and Johansen 1978:
- Aalen-Johansen estimate
- Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov chains based on censored observations. Scand J Stat 5:141-150.
Benjamini and Hochberg 1995:
- false discovery rates?
- "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach to multiple testing. J R Stat Soc B 57:289-300."
Blanche 2013:
- censoring-weighted AUCs?
- Blanche P, Dartigues JF, Jacqmin-Gadda H (2013). Estimating and comparing time-dependent areas under receiver operating characteristic curves for censored event times with competing risks. Stat Med 32:5381-5397.
Blondel 2008:
- louvain
- Blondel VD, Guillaume JL, Lambiotte R, Lefebvre E (2008). Fast unfolding of communities in large networks. J Stat Mech P10008.
Brière 2021:
- ClustOmics
- Brière G et al. (2021). Consensus clustering applied to multi-omics disease subtyping. BMC Bioinformatics 22:361.
Brunet 2004:
- nmf
- Brunet JP, Tamayo P, Golub TR, Mesirov JP (2004). Metagenes and molecular pattern discovery using matrix factorization. PNAS 101:4164-4169.
Chalise and Fridley 2017:
- intnmf
- Chalise P, Fridley BL (2017). Integrative clustering of multi-level 'omic data based on non-negative matrix factorization algorithm. PLoS ONE 12:e0176278.
Cohen 1960:
- Cohen's kappa
- Cohen J (1960). A coefficient of agreement for nominal scales. Educ Psychol Meas 20:37-46.
Cox 1972:
- Cox (models?|regression|screen|p)
- Cox DR (1972). Regression models and life-tables. J R Stat Soc B 34:187-220.
Davidson-Pilon 2019:
- lifelines
- "Davidson-Pilon C (2019). lifelines: survival analysis in Python. J Open Source Softw 4:1317."
Efron 1977:
- Efron's ties
- Efron B (1977). The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc 72:557-565.
Gray 1988:
- Gray's test
- Gray RJ (1988). A class of K-sample tests for comparing the cumulative incidence of a competing risk. Ann Stat 16:1141-1154.
Harrell 1982:
- C-index
- Harrell FE et al. (1982). Evaluating the yield of medical tests. JAMA 247:2543-2546.
Hoadley 2014:
- coca
- Hoadley KA et al. (2014). Multiplatform analysis of 12 cancer types reveals molecular classification within and across tissues of origin. Cell 158:929-944.
Hoshida 2010:
- nearest template
- "Hoshida Y (2010). Nearest template prediction: a single-sample-based flexible class prediction with confidence assessment. PLoS ONE 5:e15543."
Hubert and Arabie 1985:
- adjusted Rand index
- Hubert L, Arabie P (1985). Comparing partitions. J Classif 2:193-218.
Johnson 2007:
- ComBat
- Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using empirical Bayes methods. Biostatistics 8:118-127.
Kaplan and Meier 1958:
- Kaplan[-–]Meier( curves| estimates?)?
- Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. J Am Stat Assoc 53:457-481.
Kohonen 1982:
- som_[a-z]+
- Kohonen T (1982). Self-organized formation of topologically correct feature maps. Biol Cybern 43:59-69.
Kruskal and Wallis 1952:
- Kruskal-Wallis tests?
- Kruskal WH, Wallis WA (1952). Use of ranks in one-criterion variance analysis. J Am Stat Assoc 47:583-621.
Liberzon 2015:
- MSigDB
- Liberzon A et al. (2015). The Molecular Signatures Database hallmark gene set collection. Cell Syst 1:417-425.
Lloyd 1982:
- k-?means
- Lloyd SP (1982). Least squares quantization in PCM. IEEE Trans Inf Theory 28:129-137.
Mantel 1966:
- log-rank tests?
- Mantel N (1966). Evaluation of survival data and two new rank order statistics arising in its consideration. Cancer Chemother Rep 50:163-170.
Mantel and Haenszel 1959:
- Mantel-Haenszel( tests?)?
- Mantel N, Haenszel W (1959). Statistical aspects of the analysis of data from retrospective studies of disease. J Natl Cancer Inst 22:719-748.
Meng 2016:
- mocluster
- "Meng C, Helm D, Frejno M, Kuster B (2016). moCluster: identifying joint patterns across multiple omics data sets. J Proteome Res 15:755-765."
Mo 2013:
- iclusterplus
- Mo Q et al. (2013). Pattern discovery and cancer gene identification in integrated cancer genomic data. PNAS 110:4245-4250.
Mo 2018:
- iclusterbayes
- Mo Q et al. (2018). A fully Bayesian latent variable model for integrative clustering analysis of multi-type omics data. Biostatistics 19:71-86.
Monti 2003:
- monti
- "Monti S, Tamayo P, Mesirov J, Golub T (2003). Consensus clustering: a resampling-based method for class discovery and visualization of gene expression microarray data. Mach Learn 52:91-118."
Nguyen 2019:
- pinsplus
- "Nguyen H, Shrestha S, Draghici S, Nguyen T (2019). PINSPlus: a tool for tumor subtype discovery in integrated genomic data. Bioinformatics 35:2843-2846."
Ramazzotti 2018:
- cimlr
- Ramazzotti D et al. (2018). Multi-omic tumor data reveal diversity of molecular mechanisms that correlate with survival. Nat Commun 9:4453.
Rappoport and Shamir 2019:
- nemo
- "Rappoport N, Shamir R (2019). NEMO: cancer subtyping by integration of partial multi-omic data. Bioinformatics 35:3348-3356."
Robinson and Oshlack 2010:
- TMM library sizes
- Robinson MD, Oshlack A (2010). A scaling normalization method for differential expression analysis of RNA-seq data. Genome Biol 11:R25.
Rousseeuw 1987:
- mean silhouette
- "Rousseeuw PJ (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster analysis. J Comput Appl Math 20:53-65."
Shi 2017:
- pfa
- Shi Q et al. (2017). Pattern fusion analysis by adaptive alignment of multiple heterogeneous omics data. Bioinformatics 33:2706-2714.
Song 2022:
- subtype-WESLR
- "Song W et al. (2022). Subtype-WESLR: identifying cancer subtype with weighted ensemble sparse latent representation of multi-view data. Brief Bioinform."
Tibshirani 1997:
- the lasso
- Tibshirani R (1997). The lasso method for variable selection in the Cox model. Stat Med 16:385-395.
Wang 2014:
- snf
- Wang B et al. (2014). Similarity network fusion for aggregating data types on a genomic scale. Nat Methods 11:333-337.
Ward 1963:
- Ward clustering
- Ward JH (1963). Hierarchical grouping to optimize an objective function. J Am Stat Assoc 58:236-244.
Wilcoxon 1945:
- rank-sum tests?
- Wilcoxon F (1945). Individual comparisons by ranking methods. Biometrics Bull 1:80-83.
Wu 2015:
- lracluster
- "Wu D, Wang D, Zhang MQ, Gu J (2015). Fast dimension reduction and integrative clustering of multi-omics data using low-rank approximation: application to cancer molecular classification. BMC Genomics 16:1022."
Yang 2021:
- subtype_gan
- "Yang H, Chen R, Li D, Wang Z (2021). Subtype-GAN: a deep learning approach for integrative cancer subtyping of multi-omics data. Bioinformatics 37:2231-2237."
Yu and Shi 2003:
- spectral
- Yu SX, Shi J (2003). Multiclass spectral clustering. Proc IEEE Int Conf Comput Vis 313-319.
