from casemanager.cli import main
from casemanager.openmp import share_torch_openmp


def run() -> None:
    share_torch_openmp()
    main(prog_name="casemanager")


if __name__ == "__main__":
    run()
