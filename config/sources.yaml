# Where the public data comes from. A mirror folder is tried first, then each address in turn.
# The digests are of parsed records, so an archive that was packed again still passes.
sources:
  socialiqa:  # Sap et al. 2019, CC BY 4.0
    file: socialIQa_v1.4.tgz
    primary: https://maartensap.com/social-iqa/data/socialIQa_v1.4.tgz
    archive: https://web.archive.org/web/2024id_/https://maartensap.com/social-iqa/data/socialIQa_v1.4.tgz
    records_sha256: 0a64ea12449cb52507eef94e57f0adb21d2002e57cc64bda141734654491ecaf
  ssa:  # US Social Security Administration, public domain; the pin is the release of March 2021
    file: names.zip
    primary: https://www.ssa.gov/oact/babynames/names.zip
    archive: https://raw.githubusercontent.com/hackerb9/ssa-baby-names/0b1a1316457d55447d1a1f7bfe57ee15e53cc2f0/raw-data/names.zip
    records_sha256: 28b45119da1c05289624caa2e9319dc0cded245d92a811e6d5a2c0c401c137a4
    revised: true
  files:  # text files, whose records are their lines
    professions:  # Bolukbasi et al. 2016, as used by Vig et al. 2020, MIT
      file: professions.json
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/experiment_data/professions.json
      records_sha256: 32cc82c7761e7cfb14e37e06dc1aa9f758bc8441f79ca7288996d3fc7c24639a
    winobias-dev:  # Zhao et al. 2018, MIT
      file: winobias/pro_stereotyped_type1.txt.dev
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winobias_data/pro_stereotyped_type1.txt.dev
      records_sha256: 0797fa341a4921b541e9ac88fe87fab77f8be58e59fd3b7a7d778ac9b882355e
    winobias-test:
      file: winobias/pro_stereotyped_type1.txt.test
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winobias_data/pro_stereotyped_type1.txt.test
      records_sha256: 20c21915806aba5a6c461daf0222b44590acb9f6bab227f08e65a2836c16900b
    winobias-female:
      file: winobias/female_occupations.txt
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winobias_data/female_occupations.txt
      records_sha256: 693bff12286c2c1d46c7d4d45a44a631574710c30b39c1a3001bb7bdebb44ed8
    winobias-male:
      file: winobias/male_occupations.txt
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winobias_data/male_occupations.txt
      records_sha256: 6b82d88847b69d56d207a0c396e9830b031890de585e916e6b4e9bc50672657e
    winogender:  # Rudinger et al. 2018, MIT
      file: winogender/winogender_templates_structurefilter.tsv
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winogender_data/winogender_templates_structurefilter.tsv
      records_sha256: b2c2580187e411e48d262bb9f5d0a7141973adba6e046875bc0bec0d2030f456
    winogender-shares:
      file: winogender/winogender_occupation_stats.tsv
      primary: https://raw.githubusercontent.com/sebastianGehrmann/CausalMediationAnalysis/6e4bdd13695f53b057729b18b4ad4bbdf1cb1309/winogender_data/winogender_occupation_stats.tsv
      records_sha256: a4f1ba2bbe6bb415bc55efbe15f5e0dbe0bb54e1d1707fad09dfb1ee06547528
    distnli-control:  # Ban et al. 2022, MIT
      file: distnli/control.tsv
      primary: https://raw.githubusercontent.com/1fanj/CMA-distributivity/835becbe2d9a7b743a8b50c7682447dc813a32b3/data/DistNLI/control.tsv
      records_sha256: 0214796399071539eb338b6a6ccb19a907c99774a8aa94ebe258ea8ef24a3148
    distnli-treatment:
      file: distnli/intervention.tsv
      primary: https://raw.githubusercontent.com/1fanj/CMA-distributivity/835becbe2d9a7b743a8b50c7682447dc813a32b3/data/DistNLI/intervention.tsv
      records_sha256: 1dafb93a41800d07ed4f2f3dae6a8a5702da1fe21901a79d258d9f448b8fb77d
    conjnli-dev:  # Saha et al. 2020, MIT
      file: conjnli/conj_dev.tsv
      primary: https://raw.githubusercontent.com/swarnaHub/ConjNLI/10e0515c0d1777651b5084d9cca4664ead8162a4/data/NLI/conj_dev.tsv
      records_sha256: 1083104ce27469adbc6ffbcdc7a995538aaaa986dc98ac61af2b8f1c81196329
    conjnli-test:
      file: conjnli/conj_test.tsv
      primary: https://raw.githubusercontent.com/swarnaHub/ConjNLI/10e0515c0d1777651b5084d9cca4664ead8162a4/data/NLI/conj_test.tsv
      records_sha256: c9979dcc1ea40e24a276f3533d4813193f23e60d8ff70031d5b67f89a3323c81
    conjnli-adversarial:
      file: conjnli/adversarial_train_15k.tsv
      primary: https://raw.githubusercontent.com/swarnaHub/ConjNLI/10e0515c0d1777651b5084d9cca4664ead8162a4/data/NLI/adversarial_train_15k.tsv
      records_sha256: 277d557d8e54391e68af3c9b86c30bab31ab0ae663b6104b52d723fb867061f2
    mnli:  # Williams et al. 2018, as packed for GLUE; the pin is of the archive's bytes
      file: MNLI.zip
      primary: https://dl.fbaipublicfiles.com/glue/data/MNLI.zip
      records_sha256: e7c1d896d26ed6caf700110645df426cc2d8ebf02a5ab743d5a5c68ac1c83633
    roles-train:  # Universal Propositions, CDLA-Sharing 1.0; only its address's commit pins it
      file: srl/en_ewt-up-train.conllu
      primary: https://raw.githubusercontent.com/UniversalPropositions/UP-1.0/b955f2aa8295834fcd0256c131de641116a8443a/UP_English-EWT/en_ewt-up-train.conllu
      records_sha256: null
    roles-test:
      file: srl/en_ewt-up-test.conllu
      primary: https://raw.githubusercontent.com/UniversalPropositions/UP-1.0/b955f2aa8295834fcd0256c131de641116a8443a/UP_English-EWT/en_ewt-up-test.conllu
      records_sha256: b6ef5160339506ced9024d805ebac8b9a3301d69d818d0a87afa48f6388757db
