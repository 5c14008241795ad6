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
