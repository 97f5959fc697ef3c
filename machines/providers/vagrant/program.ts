/** Where its installer puts it. */
export const VAGRANT_FOLDERS =
  process.platform === 'win32'
    ? ['C:\\Program Files\\Vagrant\\bin']
    : ['/usr/bin', '/usr/local/bin', '/opt/vagrant/bin'];
