project('runners', 'c', default_options: ['b_sanitize=undefined'])
sums = static_library('sums', 'sums.c')
one = executable('one', 'tests/one.c', link_with: sums)
meson.override_find_program('one', one)

add_test_setup('usual', is_default: true, exclude_suites: ['slow'], env: ['FROM_THE_RUNNER=yes'],
  exe_wrapper: ['env', '-u', 'MUTANDIS_CACHE'])
variables = environment()
variables.prepend('PATH', '/first')

test('variables', one, args: 'variables', env: variables)
test('folder', one, args: 'folder', workdir: meson.current_source_dir() / 'tests/data', suite: 'files')
test('fails', one, args: 'fails', should_fail: true)
test('prints', one, args: 'prints', protocol: 'tap')
test('slow', one, args: 'never', suite: 'slow')
test('verify', executable('verify', 'verify.c', link_with: sums))
foreach name : ['skips', 'parent', 'changes', 'overflows']
  test(name, one, args: name)
endforeach
subproject('inner')
