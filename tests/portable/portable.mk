# Optional: tries the portable archive and the Debian package on other systems. It needs micromamba, to fetch an old C
# library from conda-forge.
roots = $(CURDIR)/build/portable-roots

.PHONY: test-portable
test-portable: portable package $(roots)/debian-13.tar $(roots)/musl.tar $(roots)/glibc-2.28.tar
	@scripts/packages.sh isolation roots
	$(PYTHON) -B tests/portable/trial.py --verbose

$(roots)/debian-13.tar: contents = --variant=apt --include=git
$(roots)/musl.tar: contents = --variant=extract --include=busybox-static,musl
$(roots)/debian-13.tar $(roots)/musl.tar:
	@scripts/packages.sh roots
	@mkdir -p "$(roots)"
	mmdebstrap --quiet --mode=unshare --format=tar $(contents) trixie - >"$@.part"
	@mv "$@.part" "$@"

$(roots)/glibc-2.28.tar:
	@command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches glibc 2.28." >&2; exit 1; }
	@rm -rf "$(roots)/conda"
	micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(roots)/conda" sysroot_linux-64=2.28
	tar --create --file "$@.part" --directory "$(roots)/conda/x86_64-conda-linux-gnu/sysroot" .
	@rm -rf "$(roots)/conda"
	@mv "$@.part" "$@"
