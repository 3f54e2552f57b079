selig_add_build_test(NAME manual SCRIPT test_manual.py
                     ENVIRONMENT SELIG_CC=${MPI_C_COMPILER} SELIG_LIBRARY=$<TARGET_FILE:selig>)
selig_add_script_test(NAME bench_scripts SCRIPT test_bench.py)
