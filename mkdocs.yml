site_name: whyrec
site_description: Recommendations that say why

theme:
  name: material
  font: false # Fonts would come from the network.
  icon:
    logo: material/comment-question-outline
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: teal
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
      accent: deep orange
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]

extra_css: [site.css]
extra:
  generator: false
  polyfills: [assets/javascripts/iframe-worker.js]
hooks: [tools/site_hooks.py]
plugins:
  - search:
      pipeline: [stemmer, stopWordFilter, trimmer]
  - offline

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - attr_list
  - toc:
      permalink: true
      toc_depth: 3

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start here:
      - Home: index.md
      - installing.md
      - Tutorial: tutorial.md
      - start-shop.md
      - start-data.md
      - start-research.md
  - Guides:
      - Your data:
          - project.md
          - tables.md
          - events.md
          - graphs.md
          - datasets.md
      - Lists and reasons:
          - shop.md
          - filters.md
          - people.md
          - similar.md
          - vectors.md
          - similar.md
          - explanations.md
          - wording.md
          - analysis.md
      - Going live:
          - serving.md
          - placements.md
          - experiments.md
          - running.md
          - cluster.md
      - Models:
          - models.md
          - evaluation.md
          - from-implicit.md
          - from-lightfm.md
      - Exploring data:
          - segments.md
          - missing-facts.md
          - Formal concepts: concepts.md
          - rules.md
          - graded.md
  - How it works:
      - auto.md
      - methods.md
      - speed.md
      - architecture.md
      - contributing.md
  - Results:
      - benchmarks.md
      - reproduce-kahfm.md
      - reproduce-bmf.md
  - Reference:
      - reference.md
      - glossary.md
      - reference-python.md
      - reference-models.md
      - reference-evaluation.md
      - reference-fca.md
      - reference-commands.md
      - reference-routes.md
      - reference-project.md
      - model-files.md
