#!/usr/bin/python3
"""The three ways to get the library: installed, from the .deb, and from git."""
import shutil
import unittest

from harness import BUILD, ROOT, Case
from test_documents import samples

TARGETS = """
add_executable(shared main.c)
target_link_libraries(shared PRIVATE assoc::assoc)
add_executable(static main.c)
target_link_libraries(static PRIVATE assoc::static)
add_executable(cpp main.cpp)
target_link_libraries(cpp PRIVATE assoc::dense)
"""


class Package(Case):
    def build_and_run(self, finding, *options):
        c_text, c_output = samples("c")[0]
        cpp_text, cpp_output = samples("cpp")[0]
        self.write("main.c", c_text)
        self.write("main.cpp", cpp_text)
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(user C CXX)\n"
                   + finding + TARGETS)
        self.sh("cmake", "-B", "b", "-GNinja", *options)
        log = self.sh("cmake", "--build", "b", "-v")
        for program, output in (("shared", c_output), ("static", c_output), ("cpp", cpp_output)):
            self.assertEqual(self.sh(f"b/{program}"), output)
        return log

    def test_installed_and_moved(self):
        self.install()
        del self.env["LD_LIBRARY_PATH"]
        self.build_and_run("find_package(assoc 0.2 REQUIRED COMPONENTS dense static)")
        self.sh(self.prefix / "bin/assoc", "check", "--seconds", 0.2, "--port", "dense")
        self.assertIn("gnustep at level", self.sh(self.prefix / "bin/assoc", "check", "--seconds",
                                                  0.2, "--port", "gnustep",
                                                  *self.without_bases_bugs()))
        symbols = self.sh("nm", "-D", "--defined-only", self.prefix / "lib/libassoc.so.0").split()
        self.assertTrue(all(name.startswith("assoc_") for name in symbols[2::3]), symbols)
        self.assertTrue((self.prefix / "share/man/man1/assoc.1").exists())
        self.sh("gcc", "main.c", "-static", *self.flags("assoc", "--static", "--cflags", "--libs"))

    def test_an_unknown_component_is_refused(self):
        self.install()
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(user C)\n"
                   "find_package(assoc REQUIRED COMPONENTS sparse)")
        self.assertIn("'sparse'", self.sh("cmake", "-B", "b", status=1))

    def test_with_the_system_compiler_and_absolute_folders(self):
        self.sh("cmake", "-S", ROOT, "-B", "plain", "-GNinja", "-DASSOC_TOOLS=OFF",
                "-DASSOC_OBJC=OFF", "-DCMAKE_BUILD_TYPE=None",
                f"-DCMAKE_INSTALL_PREFIX={self.folder}/prefix",
                f"-DCMAKE_INSTALL_LIBDIR={self.folder}/elsewhere/lib",
                f"-DCMAKE_INSTALL_INCLUDEDIR={self.folder}/headers")
        self.sh("cmake", "--build", "plain", "--target", "install")
        libraries = self.folder / "elsewhere/lib"
        self.env.update(PKG_CONFIG_PATH=f"{libraries}/pkgconfig", LD_LIBRARY_PATH=str(libraries))
        text, output = samples("c")[0]
        self.sh("gcc", self.write("main.c", text), *self.flags("assoc"))
        self.assertEqual(self.sh("./a.out"), output)
        self.build_and_run("find_package(assoc REQUIRED)", f"-Dassoc_DIR={libraries}/cmake/assoc")

    def test_the_headers_pass_strict_warnings(self):
        self.install()
        # The C API's source uses every part of the store's templates.
        for compiler in (["g++", "-Wuseless-cast"], ["clang++-19"]):
            self.sh(*compiler, "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic",
                    "-Wold-style-cast", "-Wno-missing-field-initializers", "-Werror",
                    f"-I{self.prefix}/include", "-include", "assoc/port.h", "-include",
                    "assoc/runtime.hpp", ROOT / "ref/c/assoc.cpp")

    def test_from_the_deb(self):
        self.sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "out")
        self.sh("dpkg-deb", "-x", next(self.folder.glob("out/*.deb")), "root")
        self.build_and_run("find_package(assoc REQUIRED)",
                           f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr")
        self.sh("root/usr/bin/assoc", "check", "--seconds", 0.2)

    def test_from_git_with_nothing_but_a_compiler(self):
        shutil.copytree(ROOT, self.folder / "source", ignore=shutil.ignore_patterns(".*", "build"))
        git = ("git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.org")
        for words in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "Snapshot")):
            self.sh(*git, *words)
        log = self.build_and_run(
            samples("cmake title=fetch")[0][0].replace("URL", f"file://{self.folder}/source"),
            *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "fmt", "GTest")))
        for unwanted in ("-Wall", "-O3", "fuzz/", "props/"):
            self.assertNotIn(unwanted, log)


if __name__ == "__main__":
    unittest.main()
