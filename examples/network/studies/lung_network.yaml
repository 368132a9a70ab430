title: Lung tumours, by network perturbation
preset: network
discovery: [tcga_luad, tcga_lusc]
compare_with: [histology]
