from uuid import UUID

from chatrooms.core.accounts import departments
from chatrooms.core.api.people import DepartmentCreate, DepartmentOut, ManagesPeople
from chatrooms.core.web.rest import operation


class DepartmentView(ManagesPeople):
    @operation(DepartmentOut)
    def patch(self, body: DepartmentCreate, department_id: UUID) -> DepartmentOut:
        """Rename a department, as a company manager or an operator"""
        return DepartmentOut.of(departments.rename_department(self.user, department_id, body.name))

    @operation()
    def delete(self, department_id: UUID) -> None:
        """Delete a department. Its people and rooms stay, with none"""
        departments.delete_department(self.user, department_id)
