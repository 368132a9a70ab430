title: Cervical cancer
preset: weslr
discovery: [cesc_124]
compare_with: [histology]
