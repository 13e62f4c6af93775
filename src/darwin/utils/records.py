"""The base class of the records that the ledger stores as JSON. Their field names are the storage format."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # A command builds the validators of only the records that it uses.
    model_config = ConfigDict(defer_build=True)
