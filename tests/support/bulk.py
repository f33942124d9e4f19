"""Requests to a `Sheet`'s bulk routes."""


def update(sheet, *records, by=None, **options):
    return (by or sheet.by).patch(f"{sheet.url}/records/bulk", {"records": [*records]}, **options)


def upsert(sheet, key, *rows, by=None, **options):
    body = {"key": key, "records": [{"values": values} for values in rows]}
    return (by or sheet.by).post(f"{sheet.url}/records/bulk/upsert", body, **options)


def delete(sheet, *ids, by=None, **options):
    return (by or sheet.by).post(f"{sheet.url}/records/bulk/delete", {"ids": [*ids]}, **options)


def change(record_id, **values):
    return {"id": record_id, "values": values}
