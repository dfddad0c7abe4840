#!/usr/bin/python3
"""Real Objective-C: the adapter, the add-on for GCC's runtime, and that runtime as a witness."""
import shlex
import signal
import unittest

from harness import BUILD, PROGRAMS, ROOT, Case

SOURCES = (PROGRAMS / "foundation.m", PROGRAMS / "setter.m")
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(user C CXX OBJC OBJCXX)
find_package(assoc REQUIRED COMPONENTS objc objc_static)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ADD_ON REQUIRED IMPORTED_TARGET assoc-objc)
foreach(library assoc::objc assoc::objc_static PkgConfig::ADD_ON)
  string(REGEX REPLACE ".*:" "" name ${{library}})
  add_executable(${{name}} "{PROGRAMS}/ivar_destructor.mm" "{PROGRAMS}/setter.m")
  target_link_libraries(${{name}} PRIVATE ${{library}})
endforeach()
"""


class Adapter(Case):
    def test_the_installed_command_checks_the_add_on(self):
        self.install()
        del self.env["LD_LIBRARY_PATH"]
        output = self.sh(self.prefix / "bin/assoc", "check", "--traces", 12,
                         "--objc", self.prefix / "lib/libassoc-objc.so", *self.without_bases_bugs())
        for rule in ("DEALLOC-3", "OWNER-5", "REFUSE-1", "SYSTEM-1", "THREAD-2"):
            self.assertRegex(output, rf"(?s)\npass:.* {rule}\s")

    def test_a_library_that_cannot_be_checked_is_explained(self):
        self.sh("gcc", "-shared", "-fPIC", PROGRAMS / "one_entry.c", "-o", "bare.so",
                "-Wl,--no-as-needed", "-lobjc")
        for library, cause in ((self.folder / "absent.so", "absent.so"),
                               (BUILD / "lib/libassoc.so", "not an Objective-C runtime"),
                               ("libobjc.so.4", "has no objc_setAssociatedObject"),
                               (self.folder / "bare.so", "no autorelease pools")):
            self.assertIn(cause, self.assoc("check", "--objc", library, status=2))

    def test_no_installed_runtime_breaks_the_build(self):
        for header in ("ObjFWRT/ObjFWRT.h", "objc/objc-arc.h"):
            self.write(f"prefix/include/{header}", "#error")
        for library in ("objfwrt", "objc"):
            self.write(f"prefix/lib/lib{library}.so", "objc_release_fast_np\n")
        self.sh("cmake", "-S", ROOT, "-B", "b", "-GNinja", "-DCMAKE_BUILD_TYPE=None",
                f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")
        self.assertNotIn("assoc_objc2", (self.folder / "b/build.ninja").read_text())
        self.sh("cmake", "--build", "b", "--target", "assoc_port_objfw", "assoc_port_libobjc2")
        self.assertIn("prefix/lib/libobjfwrt.so",
                      self.assoc("check", "--port", "b/lib/assoc/ports/objfw.so", status=2))


class AddOn(Case):
    def setUp(self):
        super().setUp()
        self.install()

    def usual_flags(self):
        """GNUstep's own, with no mention of the add-on."""
        words = self.sh("gnustep-config", "--objc-flags") + self.sh("gnustep-config", "--base-libs")
        return ["-std=gnu11", *shlex.split(words), "-O0"]

    def test_it_works_with_foundation_under_each_compiler(self):
        for compiler in ("gcc", "clang-19"):
            self.sh(compiler, "-O2", *SOURCES, *self.flags("assoc-objc"))
            self.assertEqual(self.sh("./a.out"), "54 checks\n")

    def test_it_works_after_the_runtime_in_the_link_order(self):
        self.sh("gcc", "-no-pie", "-Wl,-z,now", *SOURCES, "-lobjc", "-lgnustep-base",
                *self.flags("assoc-objc"))
        self.assertEqual(self.sh("./a.out"), "54 checks\n")

    def test_it_links_statically(self):
        self.sh("gcc", *SOURCES, *self.flags("assoc-objc-static"))
        self.assertNotIn("assoc", self.sh("readelf", "--dynamic", "a.out"))
        self.assertEqual(self.sh("./a.out"), "54 checks\n")
        self.assertIn("another copy", self.sh("env", "LD_PRELOAD=libassoc-objc.so", "./a.out",
                                              status=-signal.SIGABRT))
        symbols = self.sh("nm", "-gj", "--defined-only", self.prefix / "lib/libassoc-objc.a")
        self.assertEqual([name for name in symbols.split() if "objc_" not in name], [])

    def test_it_works_from_a_library_or_a_plug_in_of_an_ordinary_program(self):
        usual = self.usual_flags()
        self.sh("gcc", "-shared", PROGRAMS / "late_caller.m", *usual, "-o", "late.so")
        self.sh("gcc", "-c", PROGRAMS / "category_host.m", *usual, "-o", "host.o")
        self.sh("gcc", "host.o", *usual, "-o", "loads")
        for package in ("assoc-objc", "assoc-objc-static"):
            self.sh("gcc", "-shared", "-fPIC", PROGRAMS / "category_library.m",
                    *self.flags(package), "-o", "tag.so")
            self.sh("gcc", "host.o", "-Wl,--no-as-needed", "./tag.so", *usual, "-o", "links")
            self.assertEqual(self.sh("./links", "./late.so"), "9 checks\n")
            self.assertEqual(self.sh("./loads", "./tag.so", "./late.so"), "9 checks\n")

    def test_classes_may_be_disposed_of_and_initialised_at_any_time(self):
        self.sh("gcc", PROGRAMS / "classes.m", *self.flags("assoc-objc"))
        self.assertEqual(self.sh("timeout", 20, "./a.out"), "4 checks\n")

    def test_objective_cxx_needs_no_flags_of_its_own(self):
        for compiler in (["g++", "-fobjc-call-cxx-cdtors"], ["clang++-19"]):
            self.sh(*compiler, "-Werror", PROGRAMS / "ivar_destructor.mm",
                    *self.flags("assoc-objc"))
            self.assertEqual(self.sh("./a.out"), "2 checks\n")

    def test_cmake_finds_it_as_a_package_and_through_pkg_config(self):
        self.write("CMakeLists.txt", PROJECT)
        self.env.update(CC="clang-19", CXX="clang++-19", OBJC="clang-19", OBJCXX="clang++-19")
        self.sh("cmake", "-B", "b", "-GNinja")
        self.sh("cmake", "--build", "b")
        for program in ("objc", "objc_static", "ADD_ON"):
            self.assertEqual(self.sh(f"b/{program}"), "2 checks\n")
        self.write("CMakeLists.txt", PROJECT.replace("objc objc_static", "objc3"))
        self.assertIn("no component 'objc3'", self.sh("cmake", "-B", "b", status=1))

    def test_it_stands_in_front_of_a_foundation_that_has_the_functions(self):
        self.sh("gcc", "-shared", "-fPIC", PROGRAMS / "one_entry.c", "-o", "libnewer.so")
        self.sh("gcc", *SOURCES, "-Wl,--no-as-needed", "./libnewer.so", *self.flags("assoc-objc"))
        self.assertEqual(self.sh("./a.out"), "54 checks\n")

        self.sh("gcc", PROGRAMS / "earlier_entries.m", *self.flags("assoc-objc", "--cflags"),
                "./libnewer.so", "-lgnustep-base", "-lobjc")
        self.assertEqual(self.sh("./a.out", "libassoc-objc.so"), "4 checks\n")

        self.write("config", '#!/bin/sh\ngnustep-config "$1"\n'
                             f'[ "$1" != --base-libs ] || echo -L{self.folder} -lnewer\n')
        (self.folder / "config").chmod(0o755)
        self.sh("cmake", "-S", ROOT, "-B", "b", "-GNinja", "-DASSOC_TOOLS=OFF",
                f"-DGNUSTEP_CONFIG={self.folder}/config")
        flags = self.flags(self.folder / "b/ref/objc/assoc-objc.pc")
        self.assertIn("-DASSOC_OBJC_DECLARED_BY_BASE", flags)
        self.assertLess(flags.index("-lassoc-objc"), flags.index("-lnewer"))


class Witness(Case):
    def test_gccs_runtime_agrees_with_ours_but_for_the_order_of_loads(self):
        source = ROOT / "props/runtime/witness.m"
        expected = source.with_suffix(".txt").read_text().splitlines()
        self.assertEqual(self.sh(BUILD / "bin/assoc_witness").splitlines(), expected)
        self.sh("gcc", "-std=gnu11", "-DLATE", "-shared", "-fPIC", source, "-olate.so", "-lobjc")
        self.sh("gcc", "-std=gnu11", "-rdynamic", source, "-lobjc")
        expected[1], expected[2] = expected[2], expected[1]
        self.assertEqual(self.sh("./a.out", "./late.so").splitlines(), expected)


if __name__ == "__main__":
    unittest.main()
