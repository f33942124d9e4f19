from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from chatrooms.core.accounts import people
from chatrooms.core.models import Company, Department, Role, User
from chatrooms.core.schemas import Name
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import ApiView, Listing, Paging, RootView, Shape, operation

Email = Annotated[
    str | None,
    AfterValidator(lambda text: (text or "").strip()),
    Field(description="One address. Empty or null for none."),
]


class CompanyCreate(Shape):
    name: Name
    time_zone: str = "UTC"


class CompanyOut(CompanyCreate):
    id: UUID


class DepartmentCreate(Shape):
    name: Name


class RootDepartmentCreate(DepartmentCreate):
    company_id: UUID


class DepartmentOut(RootDepartmentCreate):
    id: UUID


class UserCreate(Shape):
    username: str = Field(max_length=150)
    password: str = Field(max_length=1000)
    role: Role = Role.MEMBER
    department_id: UUID | None = None
    display_name: str = ""
    email: Email = ""


class RootUserCreate(UserCreate):
    company_id: UUID


class UserChange(Shape):
    """Only the keys that are sent change."""

    password: str | None = Field(None, max_length=1000)
    role: Role = Role.MEMBER
    department_id: UUID | None = None
    display_name: str = ""
    email: Email = ""
    is_active: bool = True


class UserOut(Shape):
    id: UUID
    username: str
    name: str
    email: str
    role: Role
    company_id: UUID | None
    department_id: UUID | None
    is_active: bool


class MeView(ApiView):
    reading_scopes = ("read", "manage")
    writing_scopes = ()

    @operation(UserOut)
    def get(self) -> UserOut:
        """Who I am"""
        return UserOut.of(self.user)


class ManagesPeople(ApiView):
    api_keys = False
    jwt_required_message = "People routes require JWT authentication"


class UsersView(ManagesPeople):
    @operation(Listing[UserOut])
    def get(self, query: Paging) -> Listing[UserOut]:
        """List my company's users"""
        return page_of(people.colleagues(self.user), query, UserOut.of)

    @operation(UserOut, status=201)
    def post(self, body: UserCreate) -> UserOut:
        """Add a user to the company that I manage"""
        return UserOut.of(people.create_user(self.user, self.user.company_id, **dict(body)))


class UserView(ManagesPeople):
    @operation(UserOut)
    def patch(self, body: UserChange, user_id: UUID) -> UserOut:
        """Change or disable a user, as a company manager or an operator"""
        return UserOut.of(people.update_user(self.user, user_id, **body.model_dump(exclude_unset=True)))


class DepartmentsView(ManagesPeople):
    @operation(Listing[DepartmentOut])
    def get(self, query: Paging) -> Listing[DepartmentOut]:
        """List my company's departments"""
        return page_of(Department.objects.filter(company=self.user.company_id), query, DepartmentOut.of)

    @operation(DepartmentOut, status=201)
    def post(self, body: DepartmentCreate) -> DepartmentOut:
        """Add a department to the company that I manage"""
        return DepartmentOut.of(people.create_department(self.user, self.user.company_id, body.name))


class RootCompaniesView(RootView):
    @operation(Listing[CompanyOut])
    def get(self, query: Paging) -> Listing[CompanyOut]:
        """List the companies"""
        return page_of(Company.objects.all(), query, CompanyOut.of)

    @operation(CompanyOut, status=201)
    def post(self, body: CompanyCreate) -> CompanyOut:
        """Create a company"""
        return CompanyOut.of(people.create_company(body.name, body.time_zone))


class RootDepartmentsView(RootView):
    @operation(Listing[DepartmentOut])
    def get(self, query: Paging) -> Listing[DepartmentOut]:
        """List every company's departments"""
        return page_of(Department.objects.all(), query, DepartmentOut.of)

    @operation(DepartmentOut, status=201)
    def post(self, body: RootDepartmentCreate) -> DepartmentOut:
        """Create a department"""
        return DepartmentOut.of(people.create_department(self.user, body.company_id, body.name))


class RootUsersView(RootView):
    @operation(Listing[UserOut])
    def get(self, query: Paging) -> Listing[UserOut]:
        """List every company's users"""
        return page_of(User.objects.all(), query, UserOut.of)

    @operation(UserOut, status=201)
    def post(self, body: RootUserCreate) -> UserOut:
        """Create a user"""
        return UserOut.of(people.create_user(self.user, **dict(body)))
