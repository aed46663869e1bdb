import gc
import os

from crawler.base.tuning import collecting_seldom


def main() -> None:
    # We use no BLAS, whose threads would spin for a tenth of a second whenever NumPy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Before the imports, which make most of a short command's objects.
    with collecting_seldom():
        from explorer.cli.main import run

        try:
            run()
        finally:
            # Else Python would search them all for garbage as it exits.
            gc.freeze()


if __name__ == "__main__":
    main()
