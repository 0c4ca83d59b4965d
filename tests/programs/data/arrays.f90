! An allocatable array, and a module's array of a derived type.
module model
  type cell
    real(8) :: u, v
  end type
  type(cell), volatile :: grid(1000)
end module

program arrays
  use model
  real(8), allocatable, volatile :: field(:,:)
  allocate(field(100, 50)) ! @field
  field = 1
  grid%v = 2
end program
