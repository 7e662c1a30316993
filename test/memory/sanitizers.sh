# shellcheck shell=bash
# use_sanitizers DIRECTORY [FLAG ...]: has scripts/server build the module with
# AddressSanitizer and UBSan, and their reports written to that directory.  Needs
# scripts/setup.sh.
use_sanitizers() {
	local runtime options=log_path=$1/report
	install_packages clang libclang-rt-dev g++ llvm
	runtime=$(clang -print-file-name="libclang_rt.asan-$(uname -m).so")

	# An empty library that starts the runtime before all others.  Left to the
	# first malloc(), that happens inside newlocale() and Debian's server hangs.
	clang -shared -fsanitize=address -shared-libasan -Wl,-z,initfirst \
		-x c /dev/null -o "$1/first.so"

	export FASTCOPY_CC=clang
	export FASTCOPY_CFLAGS="-DFC_CHECK_SANITIZE -g -O1
		-fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan
		-fno-wrapv -fno-omit-frame-pointer -w ${*:2}"
	FASTCOPY_CFLAGS=${FASTCOPY_CFLAGS//[$'\n\t']/ }

	# The server leaves its memory to exit(), so there is no finding leaks here.
	export FASTCOPY_WRAPPER="env LD_PRELOAD=$runtime:$1/first.so \
		ASAN_OPTIONS=$options:detect_leaks=0:abort_on_error=1:quarantine_size_mb=32 \
		UBSAN_OPTIONS=$options:print_stacktrace=1"
}
