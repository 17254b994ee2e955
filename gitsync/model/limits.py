"""How much input gitsync reads. docs/repository.md states the same figures."""

MIB = 2**20

FILE_BYTES = 16 * MIB
TOTAL_BYTES = 128 * MIB
OBJECTS = 50_000
DEPTH = 100
# What the aliases of one file may expand to. A string counts once more for each ALIASED_CHARACTERS.
ALIASED_VALUES = 200_000
ALIASED_CHARACTERS = 100
# What the gzip files in one cluster's MachineConfigs may unpack to.
UNPACKED_BYTES = 32 * MIB
# How often one kustomize build may use a kustomization. A base counts once for each way that leads to it.
KUSTOMIZATIONS_USED = 2_000
