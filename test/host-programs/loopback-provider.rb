# A stand-in for a hypervisor: a Vagrant provider whose machine is a server on loopback. All else is real Vagrant.
# It keeps its state in the Vagrantfile's folder: `log` has what it did, and `hold` and `break` stall or fail a boot.
module Loopback
  class Provider < Vagrant.plugin("2", :provider)
    def initialize(machine) = @machine = machine
    def file(name) = @machine.env.root_path.join(name)
    def power = @machine.data_dir.join("power")
    def log(word) = file("log").write("#{word} #{@machine.name}\n", mode: "a")
    def ssh_info = state.id == :running ? { host: "127.0.0.1", port: file("port").read.to_i } : nil

    def state
      id = @machine.id.nil? ? :not_created : power.exist? ? :running : :poweroff
      Vagrant::MachineState.new(id, id.to_s, id.to_s)
    end

    def action(name)
      Vagrant::Action::Builder.new.tap do |builder|
        builder.use Vagrant::Action::Builtin::Provision if %i[up reload].include?(name) || (name == :provision && power.exist?)
        builder.use ->(env) { perform(name, env[:ui]) }
      end
    end

    def perform(name, ui)
      if %i[halt reload destroy].include?(name) && power.exist?
        log("halt")
        power.delete
      end
      boot(ui) if %i[up reload].include?(name) && !power.exist?
      return unless name == :destroy

      log("destroy")
      @machine.id = nil
    end

    def boot(ui)
      log("create") unless @machine.id
      @machine.id ||= SecureRandom.uuid
      log("boot")
      power.write("")
      ui.info("booting")
      sleep 0.05 while file("hold").exist?
      raise Vagrant::Errors::VMBootTimeout if file("break").exist?
    end
  end

  class Plugin < Vagrant.plugin("2")
    name "loopback"
    provider(:loopback, box_optional: true) { Provider }
  end
end
