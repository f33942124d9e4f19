from pydantic import Field

from chatrooms.core.schemas import Shape


class TableStorage(Shape):
    id: str
    name: str
    bytes: int = Field(description="On disk, with its indexes.")


class FileStorage(Shape):
    count: int
    bytes: int


class ExpiringStorage(Shape):
    kind: str = Field(description="runs, notifications, workflow_runs, threads or deleted_tables")
    count: int
    bytes: int = Field(description="Of the stored values. Only deleted tables count their indexes.")
    days_kept: int | None = Field(description="Null is for ever.")


class StorageOut(Shape):
    bytes: int = Field(description="The sum of the rest.")
    tables: list[TableStorage] = Field(description="Largest first.")
    files: FileStorage
    expiring: list[ExpiringStorage]
