name: Mutandis
description: Runs Mutandis, and keeps one comment on the pull request up to date with its report.
inputs:
  arguments:
    description: More arguments for `mutandis run`, one on each line.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."
  executable:
    description: Mutandis, by its path or by its name on PATH.
    default: mutandis
  token:
    description: The token that writes the comment. It needs the permission `pull-requests` with `write`.
    default: ${{ github.token }}
runs:
  using: node24
  main: main.mjs
