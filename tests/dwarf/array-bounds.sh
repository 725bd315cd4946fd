#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="Fortran's and Ada's arrays: bounds, order and descriptors"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

# Each program prints the elements that the probe reads, so the compiler's own indexing is the judge.
cat >grid.f90 <<-\EOF
module store
  integer :: table(-2:2) = [1, 2, 3, 4, 5]
  integer, allocatable :: heap(:,:,:), never(:)
  type point
    integer :: id, v(0:2)
    integer, allocatable :: more(:)
  end type
contains
  subroutine fixed(a, m, star, old, n, x, pts)
    integer :: a(5), m(2,3), star(2,*), old(1), n, x(n)
    type(point) :: pts(2:3)
    print *, a(1), a(5), m(1,2), m(2,3), star(2,2), old(3), x(2), pts(3)%v(0), table(-2)
  end subroutine
  subroutine described(part, shifted, pts)
    integer :: part(:,:), shifted(-1:)
    type(point) :: pts(:)
    print *, part(2,1), part(1,2), shifted(0), pts(2)%more(6), heap(4,-1,2), heap(3,1,1)
  end subroutine
  subroutine sized(n, lo, adj)
    integer :: n, lo, adj(n, lo:lo+2)
    print *, adj(2,lo), adj(1,lo+2)
    adj(1,lo) = n
  end subroutine
end module
program grid
  use store
  integer :: a(5) = [10, 20, 30, 40, 50], m(2,3) = reshape([11, 21, 12, 22, 13, 23], [2, 3]), i
  type(point) :: pts(2)
  allocate(heap(3:4,-1:1,2), pts(2)%more(5:6))
  heap = reshape([(100 + i, i = 1, 12)], shape(heap))
  pts(2)%v = [7, 8, 9]
  pts(2)%more = [55, 66]
  call fixed(a, m, m, a, 5, a, pts)
  call described(m(:,1:3:2), a(5:1:-1), pts)
  call sized(2, 4, m)
end program
EOF

# expect_printed N EVENT: the event's fields are the numbers on line N of ./printed.
expect_printed() {
	expect_eq "$(samples "$2" | sed 's/^([^)]*) *//; s/[^ ]*=//g')" "$(sed -n "$1p" printed | xargs)"
}

for level in -O0 '-O2 -fno-inline -fno-ipa-cp -fno-ipa-sra'; do
	test_expect_success "Fortran, with $level" '
		gfortran -w $level -g -o grid grid.f90 && ./grid >printed &&
		record_probes ./grid \
			"fixed a[1] a[5] m[1][2] m[2][3] star[2][2] old[3] x[2] pts[3].v[0] table[-2]" \
			"described part[2][1] part[1][2] shifted[0] pts[2].more[6] heap[4][-1][2] heap[3][1][1]" -- ./grid &&
		expect_printed 1 fixed && expect_printed 2 described
	'
done

test_expect_success 'bounds that the function computes are used, or said to be gone' '
	gfortran -w -O2 -fno-inline -fno-ipa-cp -fno-ipa-sra -g -o grid grid.f90 &&
	sized="sized=grid.f90:21 adj[2][4] adj[1][6]" &&
	expect_error "bounds are not yet computed here, or are optimized out" \
		perf-bpf probe -x ./grid -D "$sized" &&
	gfortran -w -O0 -g -o grid grid.f90 && ./grid >printed &&
	record_probes ./grid "$sized" -- ./grid && expect_printed 3 sized
'

test_expect_success 'an index beyond a constant bound is an error, and beyond another a failed read' '
	gfortran -w -O0 -g -o grid grid.f90 &&
	expect_error "starts at 1, so there is no [0]" perf-bpf probe -x ./grid -D "fixed a[0]" &&
	expect_error "ends at 2, so there is no [3]" perf-bpf probe -x ./grid -D "fixed m[3][1]" &&
	expect_error "needs 2 indexes" perf-bpf probe -x ./grid -D "fixed m[1]" &&
	expect_error "name an element" perf-bpf probe -x ./grid -D "described part:x64" &&
	perf-bpf trace --probe "exec=./grid;described a=part[3][1] b=heap[2][0][1] c=heap[3][2][1] d=never[1]" \
		-- ./grid >out &&
	expect_grep "a=(fault) b=(fault) c=(fault) d=(fault)" out &&
	perf-bpf probe -x ./grid -V fixed >out && expect_grep -F "[1:2][1:3]" out
'

cat >shapes.adb <<-\EOF
with Ada.Text_IO; use Ada.Text_IO;
procedure Shapes is
   type Row is array (1 .. 5) of Integer;
   type Rows is array (3 .. 4) of Row;
   type Color is (Red, Green, Blue);
   for Color use (1, 4, 9);
   type By_Color is array (Color) of Integer;
   type Grid is array (-1 .. 0, 2 .. 4) of Integer;
   type Columns is array (1 .. 2, 1 .. 3) of Integer with Convention => Fortran;
   type Any is array (Integer range <>) of Integer;
   type Any_2 is array (Integer range <>, Integer range <>) of Integer;
   type Octal is range 0 .. 7;
   type Packed is array (1 .. 30) of Octal with Pack;
   subtype Small is Integer range -5 .. 5;
   type R is record
      V : Rows; C : By_Color; G : Grid; F : Columns; P : Packed; S : Small; Name : String (3 .. 5);
      After : Character;
   end record;
   procedure Fixed (X : in out R; N : Natural) with No_Inline;
   procedure Fixed (X : in out R; N : Natural) is
   begin
      Put_Line (X.V (3) (1)'Img & X.V (4) (5)'Img & X.C (Green)'Img & X.G (0, 2)'Img &
                X.F (1, 2)'Img & X.P (3)'Img & X.P (27)'Img & " " & X.S'Img & N'Img);
   end;
   procedure Open (A : Any; B : Any_2) with No_Inline;
   procedure Open (A : Any; B : Any_2) is
   begin
      Put_Line (A (-2)'Img & A (0)'Img & B (6, -1)'Img & B (5, 1)'Img);
   end;
   X : R := (((1, 2, 3, 4, 5), (6, 7, 8, 9, 10)), (31, 32, 33), ((41, 42, 43), (44, 45, 46)),
             ((11, 12, 13), (21, 22, 23)), (3 => 5, 27 => 6, others => 1), -3, "abc", 'd');
   A : Any (-2 .. 0) := (70, 80, 90);
   B : Any_2 (5 .. 6, -1 .. 1) := ((51, 52, 53), (61, 62, 63));
begin
   Fixed (X, 4);
   Open (A, B);
end;
EOF

for level in -O0 -Og; do
	test_expect_success "Ada, with $level" '
		gnatmake -q -f $level -g shapes.adb && ./shapes >printed &&
		record_probes ./shapes \
			"fixed=shapes__fixed x.v[3][1] x.v[4][5] x.c[4] x.g[0][2] x.f[1][2] x.p[3] x.p[27] x.s n" \
			"open=shapes__open a[-2] a[0] b[6][-1] b[5][1]" "text=shapes__fixed x.name:string" -- ./shapes &&
		expect_printed 1 fixed && expect_printed 2 open &&
		perf-bpf trace --probe "exec=./shapes;shapes__fixed x.name:string" \
			--probe "exec=./shapes;shapes__open below=a[-3] above=a[1]" -- ./shapes >out &&
		expect_grep "name=\"abc\"" out && expect_grep "below=(fault) above=(fault)" out &&
		expect_error "has no value 2" perf-bpf probe -x ./shapes -D "shapes__fixed x.c[2]"
	'
done

test_done
