"""The package's metadata. constraints.txt holds the versions that were tested."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
README = HERE / "README.md"
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "tp_rationale/__init__.py").read_text("utf-8"))[0]

EXTRAS = {
    "pandas": ["pandas>=2"],
    "parquet": ["pyarrow>=16"],
    "tensorboard": ["tensorboard>=2.21"],
    "plots": ["matplotlib>=3.9"],
}
TOOLS = [
    "build",
    "dask[distributed]",
    "hypothesis",
    "import-linter>=2.18",
    "mypy",
    "playwright",
    "pytest>=8",
    "pytest-xdist",
    "ruff",
    "tokenizers",
    "types-PyYAML",
]

setup(
    name="tp-rationale",
    version=VERSION,
    description="Text classifiers that show their evidence: the three-player game of Yu et al. (2019)",
    long_description=README.read_text("utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    author="the tp_rationale contributors",
    license="MIT",
    python_requires=">=3.11,<3.14",
    packages=[*find_packages(include=["tp_rationale", "tp_rationale.*"]), "tp_rationale.configs"],
    package_dir={"tp_rationale.configs": "configs"},
    package_data={
        "": ["py.typed", "*.txt", "templates/*"],
        "tp_rationale.configs": ["*.yaml", "tables/*.yaml"],
    },
    include_package_data=False,
    entry_points={"console_scripts": ["tp-rationale = tp_rationale.commands.main:main"]},
    install_requires=[
        "charset-normalizer>=3.3",
        "clevercsv>=0.8.2",
        "click>=8.2",
        "filelock>=3.15",
        "httptools>=0.6",  # uvicorn's parser in C
        "huggingface_hub>=1.1",
        "Jinja2>=3.1",
        "keras>=3.16,<4",
        "MarkupSafe>=2.1",
        "numpy>=2.2",
        "openpyxl>=3.1",
        "pooch>=1.8",
        "protobuf>=5",
        "pydantic>=2.7,<3",
        "python-calamine>=0.4",
        "PyYAML>=6",
        "requests>=2.32",
        "rich>=13.7",
        "safetensors>=0.4",
        "scikit-learn>=1.6",
        "scipy>=1.13",
        "setuptools",  # TensorFlow Probability imports distutils, which Python lacks from 3.12
        "starlette>=1",
        "tensorflow>=2.22,<3",
        "tensorflow-probability[tf]>=0.25",
        "tensorflow-serving-api>=2.21",
        "uvicorn>=0.36",
        "XlsxWriter>=3.3.7",
    ],
    extras_require={
        **EXTRAS,
        "dev": [*TOOLS, *(name for names in EXTRAS.values() for name in names)],
        "gpu": ["tensorflow[and-cuda]>=2.22,<3; sys_platform == 'linux'"],
        "benchmarks": ["matplotlib", "psutil"],  # the peers are in benchmarks/requirements.txt
    },
    classifiers=[
        "Programming Language :: Python :: 3.11",
        "Programming Language :: Python :: 3.12",
        "Programming Language :: Python :: 3.13",
        "Topic :: Scientific/Engineering :: Artificial Intelligence",
        "Typing :: Typed",
    ],
)
