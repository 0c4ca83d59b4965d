module grid
contains
  subroutine fill(cells)
    integer, volatile :: cells(:)
    do i = 1, size(cells)
      cells(i) = 1 ! @fill
    end do
  end subroutine
end module

program seed
  use grid
  integer, allocatable, volatile :: cells(:)
  character(16) :: argument
  call get_command_argument(1, argument)
  read (argument, *) length
  allocate(cells(length))
  call fill(cells)
  print '(i0)', total()
contains
  integer function total()
    total = 0
    do i = 1, size(cells)
      total = total + cells(i) ! @sum
    end do
  end function
end program
