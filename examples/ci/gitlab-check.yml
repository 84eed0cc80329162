# Gates each merge request. Copy into .gitlab-ci.yml, name the image that builds your project, and put a release's
# archive and its line of SHA256SUMS in the two WHITTLE_ variables. The image needs sh, git, tar with gzip, sha256sum,
# and curl or wget. The job needs no root.
instruction-budget:
  image: buildpack-deps:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    WHITTLE_URL: https://github.com/OWNER/whittle/releases/download/vVERSION/whittle-VERSION-x86_64-linux.tar.gz
    WHITTLE_SHA256: CHECKSUM
    GIT_DEPTH: "0" # The merge base must be in the clone.
    GIT_SUBMODULE_STRATEGY: recursive
  cache: # Later pushes find the base measured already.
    key: whittle
    paths: [.whittle/]
    when: always
  before_script:
    - fail() { echo "$*" >&2; exit 125; }
    - tools=$(mktemp -d)
    - |
      if command -v curl >/dev/null; then
        curl -fsSL --retry 2 -o "$tools/archive" "$WHITTLE_URL"
      elif command -v wget >/dev/null; then
        wget -q -O "$tools/archive" "$WHITTLE_URL"
      else
        fail "Add curl or wget to the image."
      fi || fail "The archive could not be fetched. Check WHITTLE_URL."
    - found=$(sha256sum <"$tools/archive") || fail "Add sha256sum to the image."
    - test "${found%% *}" = "$WHITTLE_SHA256" || fail "The archive's checksum is ${found%% *}, not WHITTLE_SHA256."
    - tar -xzf "$tools/archive" -C "$tools" --strip-components=1
    - export PATH="$tools/bin:$PATH"
    # A user other than root may have no home, and git refuses it the clone, which root made.
    - test -w "${HOME:-}" || export HOME="$tools"
    - git rev-parse 2>/dev/null || git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    # A merged-results pipeline or a merge train builds on the target's tip, whose own gains must not count for the
    # request. Only those pipelines set the first variable.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - whittle check --against "$base" --markdown whittle.md
  artifacts:
    expose_as: whittle
    paths: [whittle.md]
    when: always
